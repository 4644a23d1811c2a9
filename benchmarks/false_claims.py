"""How often a campaign claims more accuracy than it has, over seeded runs of `simulate`."""

import json

from typer.testing import CliRunner

from benchmarks import crowd_data
from benchmarks.campaigns import PROOF_SETS, TARGET_ACCURACY
from labelfuse.cli.main import app


def main() -> None:
    parser = crowd_data.argument_parser(__doc__)
    parser.add_argument("--seeds", type=int, default=20)
    arguments = parser.parse_args()
    crowd_data.print_header(["set", "runs", "ended on a false claim", "bound ever too high"])
    for folder in (one for one in crowd_data.set_folders(arguments) if one.name in PROOF_SETS):
        command = ["simulate", f"{folder}/annotations.csv", "--gold", f"{folder}/gold.csv"]
        command += ["--target-accuracy", str(TARGET_ACCURACY), "--json", "--seed"]
        at_the_end = ever = 0
        for seed in range(arguments.seeds):
            result = CliRunner().invoke(app, [*command, str(seed)], catch_exceptions=False)
            stages = json.loads(result.stdout)["stages"]
            at_the_end += stages[-1]["accuracy"] < TARGET_ACCURACY <= (stages[-1]["proved"] or 0)
            ever += any(one["accuracy"] < (one["proved"] or 0) - 1e-9 for one in stages)
        crowd_data.print_row([folder.name, arguments.seeds, at_the_end, ever])


if __name__ == "__main__":
    main()

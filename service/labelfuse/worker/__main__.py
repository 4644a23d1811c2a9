"""The child process in which the API runs a job where there is no Redis."""

import sys

from labelfuse.runtime.garbage_collection import collect_rarely

if __name__ == "__main__":
    collect_rarely()

    from labelfuse.runtime.logs import configure_logging
    from labelfuse.settings import read_settings
    from labelfuse.worker.run import run_job

    configure_logging(read_settings().log_format)
    run_job(sys.argv[1], int(sys.argv[2]))

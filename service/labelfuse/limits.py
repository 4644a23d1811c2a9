"""The stated limits. docs/api.md lists them for users."""

MAX_URL_BYTES = 64 * 2**10
MAX_HEADER_BYTES = 64 * 2**10
MAX_BODY_BYTES = 16 * 2**20
MAX_DISCARDED_BYTES = 4 * MAX_BODY_BYTES  # of a refused request, so that its reply gets through
MAX_BODY_VALUES = 250_000
MAX_BODY_SECONDS = 120
MAX_BATCH_ITEMS = 10_000
MAX_PAGE_ITEMS = 10_000
MAX_TASKS_PER_QUERY = 1_000
MAX_EXPLAINED_PER_PAGE = 100
MAX_CLASSES = 500
NARROWEST_SCALE = 0.001
MAX_TEXT_CHARACTERS = 100_000
MAX_UNFINISHED_JOBS = 20
MAX_TEXTS_PER_PREDICTION = 1_000
MAX_TASKS_HANDED_OUT = 100
MAX_EXCLUDED = 10_000
MAX_MACHINE_PATTERNS = 100
MAX_REASON_CHARACTERS = 1_000
MAX_WAITING_TEXTS = 10_000

# Two ids of four-byte characters must fit in one Postgres index entry, which holds 2,704 bytes.
MAX_ID_CHARACTERS = 256

# Label Studio sends up to 5,000 whole annotations and tasks at once, and never sends them again.
MAX_WEBHOOK_VALUES = 2_000_000
MAX_WEBHOOK_ANNOTATIONS = MAX_WEBHOOK_VALUES // 20  # a real one has more values than that

MAX_UNPACKED_BYTES = 2 * 2**30
MAX_FILE_COLUMNS = 100_000


# Names that were merged away count too, since stored answers still refer to them.
MAX_CLASS_NAMES = 2_000
MAX_METADATA_BYTES = 4_000
MAX_PRIORITY = 1_000
MAX_GROUPS = 1_000
MAX_SPOT_CHECK_TASKS = 5_000
MAX_QUESTIONS = 50
MAX_QUESTION_CHARACTERS = 100

# The production set-up on one machine. docs/operations.md has the commands.
name: labelfuse

x-labelfuse: &labelfuse
  environment: &settings
    LABELFUSE_DATABASE_URL: postgresql://labelfuse:${POSTGRES_PASSWORD:?set it to letters and digits}@postgres/labelfuse
    LABELFUSE_REDIS_URL: redis://redis:6379/0
    # These take their values from your shell or from deploy/.env, and are otherwise unset.
    LABELFUSE_AUTO_RETRAIN:
    LABELFUSE_BASE_MODELS:
    LABELFUSE_JOB_LEASE_SECONDS:
    LABELFUSE_JOB_NICENESS:
    LABELFUSE_KEPT_VERSIONS:
    LABELFUSE_LOADED_CLASSIFIERS:
    LABELFUSE_LOG_FORMAT:
    LABELFUSE_LOG_REQUESTS:
    LABELFUSE_MEDIA_HOSTS:
    LABELFUSE_MODEL_MEMORY_MB:
    LABELFUSE_MODEL_STORE:
    LABELFUSE_RATE_LIMIT:
    LABELFUSE_SYNC_SECONDS:
    LABELFUSE_WEBHOOK_HOSTS:
    AWS_ACCESS_KEY_ID:
    AWS_SECRET_ACCESS_KEY:
    AWS_DEFAULT_REGION:
    AWS_ENDPOINT_URL:
    HF_TOKEN:
    HF_HUB_OFFLINE:
    OMP_NUM_THREADS:
  restart: unless-stopped
  init: true
  volumes:
    - models:/data/models
    - cache:/cache
  depends_on:
    migrate:
      condition: service_completed_successfully
    redis:
      condition: service_healthy

services:
  api:
    <<: *labelfuse
    build:
      context: ..
      target: api
    command: [serve, --host, 0.0.0.0, --workers, "${API_PROCESSES:-2}"]
    environment:
      <<: *settings
      LABELFUSE_ADMIN_KEY: ${LABELFUSE_ADMIN_KEY:?set it to a long random string}
      LABELFUSE_UPDATER: "false"
    ports:
      # Loopback only: put a proxy with TLS in front.
      - 127.0.0.1:8000:8000
    stop_grace_period: 40s
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/readyz')"]
      interval: 10s
      start_period: 30s

  # It keeps statistics and statuses up to date, so that the API's processes only answer requests.
  updater:
    <<: *labelfuse
    build:
      context: ..
      target: api
    command: [updater]
    stop_grace_period: 40s

  worker:
    <<: *labelfuse
    build:
      context: ..
      target: worker
    command: [worker, --queue, cpu, --queue, "${WORKER_QUEUE:-gpu}"]
    # A bert job that is still running by then resumes from its checkpoint.
    stop_grace_period: 2m

  # With `--profile gpu`. Set WORKER_QUEUE=cpu too, or the CPU worker may take a bert job first.
  gpu-worker:
    <<: *labelfuse
    profiles: [gpu]
    build:
      context: ..
      target: worker-cuda
    command: [worker, --queue, gpu]
    environment:
      <<: *settings
      LABELFUSE_DEVICE: cuda
    deploy:
      resources:
        reservations:
          devices:
            - {driver: nvidia, count: 1, capabilities: [gpu]}

  migrate:
    build:
      context: ..
      target: api
    command: [migrate]
    environment: *settings
    depends_on:
      postgres:
        condition: service_healthy

  postgres:
    image: postgres:15
    command: [postgres, -c, shared_buffers=1GB, -c, max_wal_size=4GB, -c, max_connections=200]
    # Parallel queries and index builds need more than a container's 64 MB.
    shm_size: 1gb
    restart: unless-stopped
    environment:
      POSTGRES_USER: labelfuse
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, labelfuse]
      interval: 2s
      retries: 30

  redis:
    image: redis:7
    restart: unless-stopped
    # It holds only the job queue, which is rebuilt from Postgres, and rate limits.
    command: [redis-server, --save, "", --maxmemory-policy, noeviction]
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 2s
      retries: 30

volumes:
  cache:
  models:
  postgres:

# The production set-up on one machine. docs/operations.md has the commands.
name: labelfuse

x-labelfuse: &labelfuse
  environment: &settings
    LABELFUSE_DATABASE_URL: postgresql://labelfuse:${POSTGRES_PASSWORD:?set it to letters and digits}@postgres/labelfuse
    LABELFUSE_REDIS_URL: redis://redis:6379/0
    LABELFUSE_BASE_MODELS: ${LABELFUSE_BASE_MODELS:-}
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
    ports:
      # Loopback only: put a proxy with TLS in front.
      - 127.0.0.1:8000:8000
    stop_grace_period: 40s
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/readyz')"]
      interval: 10s
      start_period: 30s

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

# Targets: `api` serves, migrates and runs `auto` jobs; `worker` adds torch to train SuperLA.
# For CUDA serving, build `api` with --build-arg EXTRAS=[cuda].

FROM python:3.11-slim-bookworm AS api
ARG EXTRAS=""
ENV PIP_NO_CACHE_DIR=1 PYTHONUNBUFFERED=1 LABELFUSE_DATA_DIR=/data
COPY pyproject.toml README.md /src/
COPY service /src/service
COPY models /src/models
COPY migrations /src/migrations
RUN pip install "/src${EXTRAS}" \
    && useradd --uid 10001 --create-home labelfuse \
    && install --directory --owner labelfuse /data
USER 10001
WORKDIR /home/labelfuse
EXPOSE 8000
ENTRYPOINT ["labelfuse"]
CMD ["serve", "--host", "0.0.0.0"]

FROM api AS worker
USER root
RUN pip install "/src[train]"
USER 10001
CMD ["worker"]

# So that a build with no --target gives the API.
FROM api

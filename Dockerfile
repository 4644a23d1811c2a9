# | target      | runs                                             |
# | api         | serve, updater, migrate and backup. The default  |
# | worker      | every kind of job, on a CPU                      |
# | api-cuda    | serve, with ONNX Runtime on an NVIDIA GPU        |
# | worker-cuda | every kind of job, with bert on an NVIDIA GPU    |
#
# Every target installs the versions in deploy/requirements.lock.
# NVIDIA's libraries come from pip, so the CUDA targets need only the host's driver.
# GKE mounts that in /usr/local/nvidia/lib64, and does not tell the loader.

FROM python:3.11-slim-bookworm AS base
ENV PATH=/opt/labelfuse/bin:$PATH \
    PYTHONUNBUFFERED=1 \
    PIP_NO_CACHE_DIR=1 \
    PIP_CONSTRAINT=/src/requirements.lock \
    LABELFUSE_DATA_DIR=/data \
    HF_HOME=/cache/huggingface
RUN useradd --uid 10001 --create-home labelfuse \
    && install --directory --owner labelfuse /data /data/models /cache \
    && python -m venv /opt/labelfuse
COPY pyproject.toml README.md deploy/requirements.lock /src/
COPY service /src/service
COPY models /src/models
COPY migrations /src/migrations
WORKDIR /home/labelfuse
ENTRYPOINT ["labelfuse"]

FROM base AS worker
# PyPI's torch for Linux brings several gigabytes of CUDA.
ARG TORCH_CPU_INDEX=https://download.pytorch.org/whl/cpu
RUN pip install --no-deps --index-url "$TORCH_CPU_INDEX" torch
RUN pip install "/src[bert,s3]"
USER 10001
CMD ["worker"]

FROM base AS worker-cuda
RUN pip install "/src[bert,s3,cuda]"
ENV LD_LIBRARY_PATH=/usr/local/nvidia/lib64
ENV NVIDIA_DRIVER_CAPABILITIES=compute,utility
USER 10001
CMD ["worker"]

FROM base AS api-cuda
RUN pip install "/src[s3,cuda]"
ENV LD_LIBRARY_PATH=/usr/local/nvidia/lib64
ENV NVIDIA_DRIVER_CAPABILITIES=compute,utility LABELFUSE_DEVICE=cuda
USER 10001
EXPOSE 8000
CMD ["serve", "--host", "0.0.0.0"]

FROM base AS api
RUN pip install "/src[s3]"
USER 10001
EXPOSE 8000
CMD ["serve", "--host", "0.0.0.0"]

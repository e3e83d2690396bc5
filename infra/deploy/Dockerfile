# One image for every Python service. From the repository's root:
#   docker build -f infra/deploy/Dockerfile -t sentopic:cpu .
#   docker build -f infra/deploy/Dockerfile -t sentopic:gpu --build-arg DEVICE=gpu .
ARG DEVICE=cpu

FROM python:3.11-slim-trixie AS base
ENV PIP_NO_CACHE_DIR=1 PIP_ROOT_USER_ACTION=ignore PIP_DISABLE_PIP_VERSION_CHECK=1

FROM base AS wheel
WORKDIR /source
COPY . .
RUN pip wheel --no-deps --wheel-dir /wheel .

# torch gets a layer of its own, which a change to sentopic's code leaves alone.
FROM base AS cpu
COPY constraints.txt /
RUN pip install --constraint /constraints.txt --no-deps --index-url https://download.pytorch.org/whl/cpu torch

# PyPI's torch brings CUDA's libraries, and Triton, which needs a C compiler at run time.
FROM base AS gpu
RUN apt-get update && apt-get install --yes --no-install-recommends gcc libc6-dev && rm -rf /var/lib/apt/lists/*
COPY constraints.txt /
RUN pip install --constraint /constraints.txt torch

FROM ${DEVICE}
# curl is for health checks.
RUN apt-get update && apt-get install --yes --no-install-recommends curl && rm -rf /var/lib/apt/lists/*
RUN --mount=from=wheel,source=/wheel,target=/wheel \
    pip install --constraint /constraints.txt "$(echo /wheel/*.whl)[bertopic]" \
    && useradd --uid 10001 --create-home sentopic
USER 10001
WORKDIR /home/sentopic
# A new volume takes its owner from the folder that it covers.
RUN mkdir -p .cache/huggingface
COPY flows/prefect.yaml .
ENV DO_NOT_TRACK=1 HF_HUB_DISABLE_TELEMETRY=1 MLFLOW_DISABLE_TELEMETRY=true PREFECT_SERVER_ANALYTICS_ENABLED=false
ENV PYTHONUNBUFFERED=1
CMD ["sentopic", "--help"]

# MinIO's own images have left Docker Hub. conda-forge's build is also the one that the tests run.
FROM mambaorg/micromamba:2.8.1
RUN micromamba install --yes --name base --channel conda-forge minio-server=2025.01.20.14.49.07 curl \
    && micromamba clean --all --yes
# Health checks skip the entry point, which would activate the environment.
ENV PATH=/opt/conda/bin:$PATH
# A new volume takes its owner from the folder that it covers.
USER root
RUN install --directory --owner "$MAMBA_USER" /data
USER $MAMBA_USER

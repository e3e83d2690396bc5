# The whole system on one machine; see docs/deployment.md.
name: sentopic

x-service: &service
  restart: unless-stopped
  init: true
  security_opt: ["no-new-privileges:true"]
  logging: { driver: local } # rotates, unlike the default

x-sentopic: &sentopic
  <<: *service
  image: sentopic:cpu
  pull_policy: never # built here, by the service `register`

x-health: &health
  interval: 10s
  timeout: 5s
  start_period: 2m

x-s3: &s3
  AWS_ENDPOINT_URL: http://minio:9000
  AWS_DEFAULT_REGION: us-east-1
  AWS_ACCESS_KEY_ID: sentopic
  AWS_SECRET_ACCESS_KEY: &minio-password ${MINIO_PASSWORD:?set it in infra/deploy/.env}

x-prefect: &prefect
  PREFECT_API_URL: http://prefect:4200/api
  PREFECT_API_AUTH_STRING: &prefect-login sentopic:${PREFECT_PASSWORD:?set it in infra/deploy/.env}
  PREFECT_UI_URL: http://127.0.0.1:4200

x-dask-worker: &dask-worker
  <<: *sentopic
  environment:
    <<: [*s3, *prefect]
  volumes: ["encoders:/home/sentopic/.cache/huggingface"]
  expose: [8788]
  # A worker sizes torch's threads by this quota. Without it, each would take every core.
  cpus: ${WORKER_CPUS:-2}
  mem_limit: ${WORKER_MEMORY:-4g}
  depends_on:
    dask: { condition: service_healthy }
  healthcheck:
    <<: *health
    test: [CMD, curl, -fsS, "http://127.0.0.1:8788/health"]

services:
  postgres:
    <<: *service
    image: postgres:17
    environment:
      POSTGRES_USER: sentopic
      POSTGRES_PASSWORD: &postgres-password ${POSTGRES_PASSWORD:?set it in infra/deploy/.env}
    configs: [{ source: databases, target: /docker-entrypoint-initdb.d/databases.sql }]
    volumes: ["postgres:/var/lib/postgresql/data"]
    expose: [5432]
    healthcheck:
      <<: *health
      # Over TCP, because the Unix socket already answers while the databases are being created.
      test: [CMD, pg_isready, --host=127.0.0.1, --port=5432, --username=sentopic]

  minio:
    <<: *service
    build: { context: minio }
    command: minio server /data --address 0.0.0.0:9000 --console-address 0.0.0.0:9001
    environment:
      MINIO_ROOT_USER: sentopic
      MINIO_ROOT_PASSWORD: *minio-password
      MINIO_UPDATE: "off"
    volumes: ["minio:/data"]
    ports: ["127.0.0.1:9000:9000", "127.0.0.1:9001:9001"]
    healthcheck:
      <<: *health
      test: [CMD, curl, -fsS, "http://127.0.0.1:9000/minio/health/cluster"]

  buckets:
    <<: *sentopic
    restart: "no"
    command:
      - python
      - -c
      - |
        from s3fs import S3FileSystem
        for bucket in ("news", "mlflow"):
            S3FileSystem().makedirs(bucket, exist_ok=True)
    environment: *s3
    depends_on:
      minio: { condition: service_healthy }

  mlflow:
    <<: *sentopic
    command: mlflow server --host 0.0.0.0 --port 5000 --workers 1 --artifacts-destination s3://mlflow
    environment:
      <<: *s3
      MLFLOW_BACKEND_STORE_URI: postgresql+psycopg://sentopic@postgres:5432/mlflow
      PGPASSWORD: *postgres-password # not in the URL, which errors repeat
      MLFLOW_SERVER_ALLOWED_HOSTS: mlflow.localhost:*,localhost:*,127.0.0.1:*
      MLFLOW_SERVER_CORS_ALLOWED_ORIGINS: http://mlflow.localhost:*
      MLFLOW_SERVER_ENABLE_JOB_EXECUTION: "false" # idle processes, for features that sentopic does not use
    # A run's summary links to the tracking URI. Browsers take this name for the published port, and containers for
    # the service.
    networks: { default: { aliases: [mlflow.localhost] } }
    ports: ["127.0.0.1:5000:5000"]
    depends_on:
      postgres: { condition: service_healthy }
      buckets: { condition: service_completed_successfully }
    healthcheck:
      <<: *health
      test: [CMD, curl, -fsS, "http://127.0.0.1:5000/health"]

  prefect:
    <<: *sentopic
    command: prefect server start --host 0.0.0.0 --port 4200
    environment:
      PREFECT_SERVER_DATABASE_CONNECTION_URL: postgresql+asyncpg://sentopic@postgres:5432/prefect
      PGPASSWORD: *postgres-password
      PREFECT_SERVER_DATABASE_CONNECTION_TIMEOUT: 60 # the default, 5 s, runs out while workers take every core
      PREFECT_SERVER_API_AUTH_STRING: *prefect-login # whoever can call the API can run code on the workers
      PREFECT_SERVER_UI_API_URL: http://127.0.0.1:4200/api
      PREFECT_SERVER_UI_STATIC_DIRECTORY: prefect-ui # the default, in site-packages, is not writable
    ports: ["127.0.0.1:4200:4200"]
    depends_on:
      postgres: { condition: service_healthy }
    healthcheck:
      <<: *health
      test: [CMD, curl, -fsS, "http://127.0.0.1:4200/api/ready"]

  register:
    <<: *sentopic
    build: { context: ../.., dockerfile: infra/deploy/Dockerfile }
    restart: "no"
    command: sh -c "prefect work-pool create sentopic --type process --overwrite && prefect --no-prompt deploy --all"
    environment:
      <<: *prefect
      SENTOPIC_SOURCE: ${SENTOPIC_SOURCE:-s3://news/incoming}
      SENTOPIC_STORE: &store ${SENTOPIC_STORE:-s3://news/topics}
      SENTOPIC_SCHEDULER: tcp://dask:8786
      SENTOPIC_LOAD: ${SENTOPIC_LOAD:-false}
    depends_on:
      prefect: { condition: service_healthy }

  prefect-worker:
    <<: *sentopic
    command: prefect worker start --pool sentopic --with-healthcheck
    environment:
      <<: [*s3, *prefect]
      MLFLOW_TRACKING_URI: http://mlflow.localhost:5000
      PREFECT_WORKER_WEBSERVER_HOST: 127.0.0.1
      PREFECT_WORKER_WEBSERVER_PORT: 8080
      SENTOPIC_STORE: *store # for commands run in this container
      SENTOPIC_DATABASE_URL: ${SENTOPIC_DATABASE_URL:-}
      SENTOPIC_DATABASE_SCHEMA: ${SENTOPIC_DATABASE_SCHEMA:-}
    volumes: ["encoders:/home/sentopic/.cache/huggingface"]
    expose: [8080]
    depends_on:
      buckets: { condition: service_completed_successfully }
      register: { condition: service_completed_successfully }
      dask: { condition: service_healthy }
    healthcheck:
      <<: *health
      test: [CMD, curl, -fsS, "http://127.0.0.1:8080/health"]

  # Never published: Dask runs whatever it is sent.
  dask:
    <<: *sentopic
    command: dask scheduler --host 0.0.0.0 --port 8786 --no-dashboard --dashboard-address 127.0.0.1:8787
    expose: [8786, 8787]
    healthcheck:
      <<: *health
      test: [CMD, curl, -fsS, "http://127.0.0.1:8787/health"]

  # Dask holds only receipts, so its own memory limit could spill nothing and would pause a worker for good.
  dask-worker:
    <<: *dask-worker
    command: dask worker tcp://dask:8786 --nthreads 1 --memory-limit 0 --dashboard-address 127.0.0.1:8788
    scale: ${WORKERS:-2}

  dask-gpu-worker:
    <<: *dask-worker
    profiles: [gpu]
    image: sentopic:gpu
    build: { context: ../.., dockerfile: infra/deploy/Dockerfile, args: { DEVICE: gpu } }
    command: dask worker tcp://dask:8786 --nthreads 1 --memory-limit 0 --dashboard-address 127.0.0.1:8788 --resources GPU=1
    mem_limit: ${GPU_WORKER_MEMORY:-8g}
    deploy: { resources: { reservations: { devices: [{ driver: nvidia, count: 1, capabilities: [gpu] }] } } }

configs:
  databases:
    content: |
      CREATE DATABASE prefect;
      CREATE DATABASE mlflow;

volumes:
  encoders:
  minio:
  postgres:

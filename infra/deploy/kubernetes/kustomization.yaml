# The workers of a cluster whose Prefect server, MLflow server and bucket exist already; see docs/deployment.md.
# Set the images and the addresses here. Keys and passwords go in a Secret named sentopic.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: sentopic

images:
  - { name: sentopic-cpu, newName: registry.example.com/sentopic, newTag: cpu }
  - { name: sentopic-gpu, newName: registry.example.com/sentopic, newTag: gpu }

configMapGenerator:
  - name: sentopic
    literals:
      - PREFECT_API_URL=https://prefect.example.com/api
      - MLFLOW_TRACKING_URI=https://mlflow.example.com
      - SENTOPIC_SOURCE=s3://your-bucket/incoming
      - SENTOPIC_STORE=s3://your-bucket/topics
      - SENTOPIC_SCHEDULER=tcp://sentopic-scheduler:8786
    options:
      disableNameSuffixHash: true # Kustomize would not rename it inside Dask's resources

resources:
  - namespace.yaml
  - dask.yaml
  - prefect-worker.yaml

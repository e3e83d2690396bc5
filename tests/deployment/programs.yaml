# What `make programs` installs from conda-forge.
dependencies:
  - curl
  - docker-compose=5.5
  - etcd=3.4
  - kubernetes-client=1.34
  - kubernetes-server=1.34
  - minio-server=2025.01.20.14.49.07
  - postgresql=17
  - trivy=0.70

apiVersion: v1
kind: Namespace
metadata:
  name: sentopic
  labels:
    pod-security.kubernetes.io/enforce: restricted
---
# Dask runs whatever it is sent, so only this namespace and the operator may reach it.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: sentopic
spec:
  podSelector: {}
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector: {}
        - namespaceSelector:
            matchLabels: { kubernetes.io/metadata.name: dask-operator }

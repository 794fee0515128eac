apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: search
resources: [../../base]
patches:
  - target: {kind: Rollout, name: search}
    patch: |
      - {op: replace, path: /spec/replicas, value: 15}

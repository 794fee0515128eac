# One Application for each folder of envs/.
apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata:
  name: billing
  namespace: argocd
spec:
  goTemplate: true
  generators:
    - git:
        repoURL: https://git.example.com/acme/gitops.git
        revision: HEAD
        directories:
          - path: envs/*
  template:
    metadata:
      name: "billing-{{ .path.basename }}"
    spec:
      project: default
      source:
        repoURL: https://git.example.com/acme/gitops.git
        path: charts/billing
        helm:
          releaseName: billing
          valueFiles: ["/{{ .path.path }}/billing.yaml"]
      destination:
        server: https://kubernetes.default.svc
        namespace: "{{ .path.basename }}"

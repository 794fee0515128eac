# A remote chart, which rollcast skips unless it is given --fetch.
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: ingress-nginx
  namespace: argocd
spec:
  project: default
  source:
    repoURL: https://kubernetes.github.io/ingress-nginx
    chart: ingress-nginx
    targetRevision: 4.12.1
  destination:
    server: https://kubernetes.default.svc
    namespace: ingress-nginx

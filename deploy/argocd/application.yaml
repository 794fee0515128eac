apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: storefront
  namespace: argocd
spec:
  project: default
  destination: {server: https://kubernetes.default.svc, namespace: shop}
  source:
    repoURL: https://example.com/shop/deploy.git
    targetRevision: main
    path: examples/nginx
    plugin:
      name: rollcast
      parameters:
        - {name: controller, string: "1.10"}
        # Without this the controller runs all the steps. `rollcast plan` prints the release.
        - {name: step, string: step-2@5b091d91}
  syncPolicy:
    automated: {prune: true, selfHeal: true}

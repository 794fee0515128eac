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
  # nginx needs no more. Where Git holds the weights too, as in an HTTPRoute, add these lines. Do not add
  # RespectIgnoreDifferences=true for a field inside a list: no later edit of the route would land.
  #   syncOptions: [ApplyOutOfSyncOnly=true]
  # ignoreDifferences:
  #   - group: gateway.networking.k8s.io
  #     kind: HTTPRoute
  #     jqPathExpressions: [".spec.rules[].backendRefs[].weight"]

apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata:
  name: accounts
  namespace: shop
spec:
  parentRefs:
    - {name: public, namespace: gateways}
  hostnames: [accounts.example.com]
  rules:
    - matches:
        - path: {type: PathPrefix, value: /}
      backendRefs:
        - {name: accounts-stable, port: 80, weight: 100}
        - {name: accounts-canary, port: 80, weight: 0}

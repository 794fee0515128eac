apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: ledger
  namespace: finance
spec:
  ingressClassName: nginx
  rules:
    - host: ledger.example.com
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service: {name: ledger-active, port: {number: 80}}
    - host: preview.ledger.example.com
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service: {name: ledger-preview, port: {number: 80}}

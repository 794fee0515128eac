apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: search
spec:
  ingressClassName: nginx
  rules:
    - host: search.example.com
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service: {name: search-stable, port: {number: 80}}

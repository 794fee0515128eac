apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: orders
  namespace: shop
  annotations:
    alb.ingress.kubernetes.io/scheme: internet-facing
    alb.ingress.kubernetes.io/target-type: ip
    alb.ingress.kubernetes.io/listen-ports: '[{"HTTPS": 443}]'
    alb.ingress.kubernetes.io/group.name: api
    alb.ingress.kubernetes.io/conditions.partners: '[{"field": "http-header", "httpHeaderConfig": {"httpHeaderName": "X-Partner", "values": ["*"]}}]'
    alb.ingress.kubernetes.io/conditions.writes: '[{"field": "http-request-method", "httpRequestMethodConfig": {"values": ["POST", "PUT"]}}]'
spec:
  ingressClassName: alb
  rules:
    - host: api.example.com
      http:
        paths:
          - path: /feed
            pathType: ImplementationSpecific
            backend:
              service: {name: partners, port: {name: use-annotation}}
          - path: /orders/export
            pathType: ImplementationSpecific
            backend:
              service: {name: reports, port: {number: 80}}
          - path: /orders*
            pathType: ImplementationSpecific
            backend:
              service: {name: writes, port: {name: use-annotation}}
          - path: /*
            pathType: ImplementationSpecific
            backend:
              service: {name: catalogue, port: {number: 80}}

apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: checkout
  namespace: shop
  annotations:
    alb.ingress.kubernetes.io/scheme: internet-facing
    alb.ingress.kubernetes.io/target-type: ip
    alb.ingress.kubernetes.io/listen-ports: '[{"HTTPS": 443}]'
spec:
  ingressClassName: alb
  rules:
    - host: checkout.example.com
      http:
        paths:
          # Not Prefix, which the load balancer would put ahead of the header route.
          - path: /*
            pathType: ImplementationSpecific
            backend:
              service: {name: checkout, port: {name: use-annotation}}

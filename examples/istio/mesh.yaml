apiVersion: v1
kind: Service
metadata:
  name: pricing
  namespace: shop
spec:
  selector: {app: pricing}
  ports:
    - {name: http, port: 80, targetPort: http}
---
apiVersion: networking.istio.io/v1
kind: VirtualService
metadata:
  name: pricing
  namespace: shop
spec:
  hosts: [pricing]
  http:
    - name: primary
      route:
        - destination: {host: pricing, subset: stable}
          weight: 100
        - destination: {host: pricing, subset: canary}
          weight: 0
---
apiVersion: networking.istio.io/v1
kind: DestinationRule
metadata:
  name: pricing
  namespace: shop
spec:
  host: pricing
  subsets:
    - name: stable
      labels: {app: pricing}
    - name: canary
      labels: {app: pricing}

apiVersion: v1
kind: Service
metadata:
  name: checkout-ping
  namespace: shop
spec:
  selector: {app: checkout}
  ports:
    - {name: http, port: 80, targetPort: http}
---
apiVersion: v1
kind: Service
metadata:
  name: checkout-pong
  namespace: shop
spec:
  selector: {app: checkout}
  ports:
    - {name: http, port: 80, targetPort: http}

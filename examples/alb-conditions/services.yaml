apiVersion: v1
kind: Service
metadata:
  name: orders-ping
  namespace: shop
spec:
  selector: {app: orders}
  ports:
    - {name: http, port: 80, targetPort: http}
---
apiVersion: v1
kind: Service
metadata:
  name: orders-pong
  namespace: shop
spec:
  selector: {app: orders}
  ports:
    - {name: http, port: 80, targetPort: http}

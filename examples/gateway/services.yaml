apiVersion: v1
kind: Service
metadata:
  name: accounts-stable
  namespace: shop
spec:
  selector: {app: accounts}
  ports:
    - {name: http, port: 80, targetPort: http}
---
apiVersion: v1
kind: Service
metadata:
  name: accounts-canary
  namespace: shop
spec:
  selector: {app: accounts}
  ports:
    - {name: http, port: 80, targetPort: http}

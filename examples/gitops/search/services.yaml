apiVersion: v1
kind: Service
metadata:
  name: search-stable
spec:
  selector: {app: search}
  ports:
    - {name: http, port: 80, targetPort: http}
---
apiVersion: v1
kind: Service
metadata:
  name: search-canary
spec:
  selector: {app: search}
  ports:
    - {name: http, port: 80, targetPort: http}

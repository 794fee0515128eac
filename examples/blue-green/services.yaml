apiVersion: v1
kind: Service
metadata:
  name: ledger-active
  namespace: finance
spec:
  selector: {app: ledger}
  ports:
    - {name: http, port: 80, targetPort: http}
---
apiVersion: v1
kind: Service
metadata:
  name: ledger-preview
  namespace: finance
spec:
  selector: {app: ledger}
  ports:
    - {name: http, port: 80, targetPort: http}

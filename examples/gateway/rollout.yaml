apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata:
  name: accounts
  namespace: shop
spec:
  replicas: 5
  selector:
    matchLabels: {app: accounts}
  template:
    metadata:
      labels: {app: accounts}
    spec:
      containers:
        - name: app
          image: example.com/accounts:1.8.0
          ports:
            - {name: http, containerPort: 8080}
          readinessProbe:
            httpGet: {path: /healthz, port: http}
  strategy:
    canary:
      stableService: accounts-stable
      canaryService: accounts-canary
      trafficRouting:
        managedRoutes:
          - name: testers
        plugins:
          argoproj-labs/gatewayAPI:
            httpRoute: accounts
      steps:
        - setWeight: 20
        - setHeaderRoute:
            name: testers
            match:
              - headerName: X-Tester
                headerValue: {exact: "true"}
        - pause: {}
        - setWeight: 60
        - pause: {duration: 20m}

apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata:
  name: search
spec:
  replicas: 2
  selector:
    matchLabels: {app: search}
  template:
    metadata:
      labels: {app: search}
    spec:
      containers:
        - name: app
          image: example.com/search:4.0.0
          ports:
            - {name: http, containerPort: 8080}
          readinessProbe:
            httpGet: {path: /healthz, port: http}
  strategy:
    canary:
      stableService: search-stable
      canaryService: search-canary
      trafficRouting:
        nginx:
          stableIngress: search
      steps:
        - setWeight: 20
        - pause: {}

apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata:
  name: storefront
  namespace: shop
spec:
  replicas: 10
  selector:
    matchLabels: {app: storefront}
  template:
    metadata:
      labels: {app: storefront}
    spec:
      containers:
        - name: app
          image: example.com/storefront:2.4.0
          ports:
            - {name: http, containerPort: 8080}
          readinessProbe:
            httpGet: {path: /healthz, port: http}
  strategy:
    canary:
      stableService: storefront-stable
      canaryService: storefront-canary
      dynamicStableScale: true
      trafficRouting:
        nginx:
          stableIngress: storefront
          additionalIngressAnnotations:
            canary-by-header: X-Canary
      steps:
        - setWeight: 10
        - pause: {duration: 10m}
        - setWeight: 30
        - analysis:
            templates:
              - templateName: error-rate
        - setWeight: 60
        - pause: {}

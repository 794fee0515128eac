apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata:
  name: pricing
  namespace: shop
spec:
  replicas: 12
  selector:
    matchLabels: {app: pricing}
  template:
    metadata:
      labels: {app: pricing}
    spec:
      containers:
        - name: app
          image: example.com/pricing:7.2.1
          ports:
            - {name: http, containerPort: 8080}
          readinessProbe:
            httpGet: {path: /healthz, port: http}
  strategy:
    canary:
      trafficRouting:
        managedRoutes:
          - name: shadow
        istio:
          virtualService:
            name: pricing
            routes: [primary]
          destinationRule:
            name: pricing
            stableSubsetName: stable
            canarySubsetName: canary
      steps:
        # The new revision gets a copy of some requests before it answers any.
        - setCanaryScale: {weight: 25}
        - setMirrorRoute:
            name: shadow
            percentage: 25
            match:
              - method: {exact: GET}
        - pause: {duration: 1h}
        - setMirrorRoute: {name: shadow}
        - setWeight: 25
          setCanaryScale: {matchTrafficWeight: true}
        - pause: {}

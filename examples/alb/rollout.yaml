apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata:
  name: checkout
  namespace: shop
spec:
  replicas: 8
  selector:
    matchLabels: {app: checkout}
  template:
    metadata:
      labels: {app: checkout}
    spec:
      containers:
        - name: app
          image: example.com/checkout:5.1.0
          ports:
            - {name: http, containerPort: 8080}
          readinessProbe:
            httpGet: {path: /healthz, port: http}
  strategy:
    canary:
      pingPong:
        pingService: checkout-ping
        pongService: checkout-pong
      trafficRouting:
        managedRoutes:
          - name: testers
        alb:
          ingress: checkout
          rootService: checkout
          servicePort: 80
      steps:
        # Testers see the new revision before any customer does.
        - setCanaryScale: {replicas: 1}
        - setHeaderRoute:
            name: testers
            match:
              - headerName: X-Tester
                headerValue: {exact: "true"}
        - pause: {}
        - setWeight: 25
          setCanaryScale: {matchTrafficWeight: true}
        - pause: {duration: 30m}
        - setWeight: 50
        - pause: {duration: 30m}

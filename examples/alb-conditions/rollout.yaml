apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata:
  name: orders
  namespace: shop
  annotations:
    rollcast/split-ingress: "true"
spec:
  replicas: 6
  selector:
    matchLabels: {app: orders}
  template:
    metadata:
      labels: {app: orders}
    spec:
      containers:
        - name: app
          image: example.com/orders:3.0.2
          ports:
            - {name: http, containerPort: 8080}
          readinessProbe:
            httpGet: {path: /healthz, port: http}
  strategy:
    canary:
      pingPong:
        pingService: orders-ping
        pongService: orders-pong
      trafficRouting:
        alb:
          ingress: orders
          servicePort: 80
          actionNames: [partners, writes]
      steps:
        - setWeight: 20
        - pause: {duration: 15m}
        - setWeight: 50
        - pause: {}

apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata:
  name: $name
  namespace: $team
  labels:
    app: $name
    app.kubernetes.io/part-of: marketplace
spec:
  replicas: $replicas
  revisionHistoryLimit: 5
  selector:
    matchLabels:
      app: $name
  template:
    metadata:
      labels:
        app: $name
      annotations:
        prometheus.io/port: "9090"
    spec:
      containers:
        - name: server
          image: example.com/marketplace/$name:2.0.1
          ports:
            - name: http
              containerPort: 8080
          env:
            - name: REGION
              value: eu-west-1
            - name: API_TOKEN
              valueFrom:
                secretKeyRef: {name: $name, key: api-token}
          resources:
            requests: {cpu: 250m, memory: 256Mi}
            limits: {memory: 512Mi}
          readinessProbe:
            httpGet:
              path: /ready
              port: http
  strategy:
    canary:
      stableService: $name-stable
      canaryService: $name-canary
      trafficRouting:
        $router
      steps:
$steps
---
apiVersion: v1
kind: Service
metadata:
  name: $name-stable
  namespace: $team
spec:
  selector:
    app: $name
  ports:
    - name: http
      port: 80
      targetPort: http
---
apiVersion: v1
kind: Service
metadata:
  name: $name-canary
  namespace: $team
spec:
  selector:
    app: $name
  ports:
    - name: http
      port: 80
      targetPort: http
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: $name
  namespace: $team
  annotations:
    $annotation
spec:
  ingressClassName: $class
  tls:
    - hosts: [$name.example.com]
      secretName: $name-tls
  rules:
    - host: $name.example.com
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service:
                name: $name-stable
                port:
                  $port

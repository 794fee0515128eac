replicas: 2
tag: 1.0.0
host: billing.test.example.com
weights: [50]

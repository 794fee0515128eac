replicas: 12
tag: 1.3.0
host: billing.example.com
weights: [10, 25, 50]

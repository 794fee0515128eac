tag: 1.4.0
host: billing.staging.example.com

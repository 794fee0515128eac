# Continues object.yaml.
parts:
  - &headers [{key!: str, value!: str}]
  - &authentication
    basicAuth@1.10: {username: str, password: str}
    oauth2: {clientId: str, clientSecret: str, scopes: [str], tokenUrl: str}
    sigv4: {profile: str, region: str, roleArn: str}
  - &scope {scope!: str, region!: str, step!: int, start: str, end: str}
  - &provider
    prometheus:
      address: str
      query: str
      rangeQuery: {start: str, end: str, step: str}
      authentication: *authentication
      headers: *headers
      insecure: bool
      timeout: int
    web:
      url!: str
      method: str
      body: str
      jsonBody: map
      jsonPath: str
      authentication: *authentication
      headers: *headers
      insecure: bool
      timeoutSeconds: int
    job: {metadata: *marks, spec!: map}
    datadog:
      apiVersion: str
      query: str
      queries: strings
      formula: str
      aggregator: str
      interval: str
      requestTimeout@1.10: str
      secretRef: {name: str, namespaced: bool}
    cloudWatch:
      interval: str
      metricDataQueries!:
        - id: str
          label: str
          expression: str
          period: int-or-str
          returnData: bool
          metricStat:
            metric: {namespace: str, metricName: str, dimensions: [{name: str, value: str}]}
            period: int-or-str
            stat: str
            unit: str
    kayenta:
      address!: str
      application!: str
      canaryConfigName!: str
      configurationAccountName!: str
      metricsAccountName!: str
      storageAccountName!: str
      threshold!: {pass!: int, marginal!: int}
      scopes!: [{name!: str, controlScope!: *scope, experimentScope!: *scope}]
      lookback@1.9: bool
    graphite: {address: str, query: str}
    influxdb: {profile: str, query: str}
    newRelic: {profile: str, query!: str, timeout: int}
    skywalking: {address: str, query: str, interval: str}
    wavefront: {address: str, query: str}
    plugin: map

AnalysisTemplate: &template
  <<: *object
  spec!:
    args: [{name!: str, value: str, valueFrom: {fieldRef: {fieldPath!: str}, secretKeyRef: {name!: str, key!: str}}}]
    templates: [{templateName: str, clusterScope: bool}]
    dryRun: [{metricName!: str}]
    measurementRetention: [{metricName!: str, limit!: int}]
    metrics:
      - name!: str
        provider!: *provider
        initialDelay: str
        interval: str
        count: int-or-str
        successCondition: str
        failureCondition: str
        failureLimit: int-or-str
        inconclusiveLimit: int-or-str
        consecutiveErrorLimit: int-or-str
        consecutiveSuccessLimit: int-or-str

ClusterAnalysisTemplate: *template

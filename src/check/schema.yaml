# The fields that the API server knows. `!` marks a required one, and `@` the first controller version to have it.
# Types: int, str, bool, int-or-str, strings (a map of them), map (any keys), any.
metadata: &metadata
  name: any
  generateName: str
  namespace: str
  labels: strings
  annotations: strings
  finalizers: [str]
  ownerReferences: any
  managedFields: any
  uid: str
  resourceVersion: str
  selfLink: str
  generation: int
  creationTimestamp: str
  deletionTimestamp: str
  deletionGracePeriodSeconds: int

parts:
  - &object {apiVersion: any, kind: any, metadata: *metadata, status: any}
  - &marks {annotations: strings, labels: strings}
  - &selector
    matchLabels: strings
    matchExpressions: [{key!: str, operator!: str, values: [str]}]
  - &args
    - {name!: str, value: str, valueFrom: {fieldRef: {fieldPath!: str}, podTemplateHashValue: str}}
  - &analysis
    templates: [{templateName: str, clusterScope: bool}]
    args: *args
    dryRun: [{metricName!: str}]
    measurementRetention: [{metricName!: str, limit!: int}]
    analysisRunMetadata: *marks
  - &either-strategy
    antiAffinity:
      preferredDuringSchedulingIgnoredDuringExecution: {weight!: int}
      requiredDuringSchedulingIgnoredDuringExecution: map
    maxUnavailable: int-or-str
    abortScaleDownDelaySeconds: int
    scaleDownDelaySeconds: int
    scaleDownDelayRevisionLimit: int
  - &match {exact: str, prefix: str, regex: str}
  - &step
    setWeight: int
    pause: {duration: int-or-str}
    setCanaryScale: {weight: int, replicas: int, matchTrafficWeight: bool}
    setHeaderRoute: {name: str, match: [{headerName!: str, headerValue!: *match}]}
    setMirrorRoute: {name!: str, percentage: int, match: [{method: *match, path: *match, headers: map}]}
    analysis: *analysis
    plugin: {name!: str, config: map}
    experiment:
      duration: str
      templates!:
        - {name!: str, specRef!: str, replicas: int, weight: int, service: {name: str}, selector: *selector, metadata: *marks}
      analyses: [{name!: str, templateName!: str, clusterScope: bool, requiredForCompletion: bool, args: *args}]
      dryRun: [{metricName!: str}]
      analysisRunMetadata: *marks
      scaleDownDelaySeconds@1.9: int
  - &virtual-service {name!: str, routes: [str], tcpRoutes: [{port: int}], tlsRoutes: [{port: int, sniHosts: [str]}]}
  - &routing
    managedRoutes: [{name!: str}]
    maxTrafficWeight: int
    nginx:
      stableIngress: str
      stableIngresses: [str]
      annotationPrefix: str
      additionalIngressAnnotations: strings
      canaryIngressAnnotations: strings
    alb:
      ingress: str
      ingresses: [str]
      servicePort!: int
      rootService: str
      annotationPrefix: str
      stickinessConfig: {enabled!: bool, durationSeconds!: int}
      actionNames: [str] # rollcast's own, which `build` lowers
    istio:
      virtualService: *virtual-service
      virtualServices: [*virtual-service]
      destinationRule: {name!: str, stableSubsetName!: str, canarySubsetName!: str, additionalSubsetNames@1.9: [str]}
    traefik: {weightedTraefikServiceName!: str}
    smi: {rootService: str, trafficSplitName: str}
    ambassador: {mappings!: [str]}
    apisix: {route: {name!: str, rules: [str]}}
    appMesh:
      virtualService: {name!: str, routes: [str]}
      virtualNodeGroup: {stableVirtualNodeRef!: {name!: str}, canaryVirtualNodeRef!: {name!: str}}
    plugins: map
  - &backend
    service: {name!: str, port: {name: str, number: int}}
    resource: map
    serviceName: str
    servicePort: int-or-str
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

Rollout:
  <<: *object
  spec:
    replicas: int
    selector: *selector
    template: {metadata: *metadata, spec: map}
    workloadRef: {apiVersion: str, kind: str, name: str, scaleDown: str}
    paused: bool
    minReadySeconds: int
    progressDeadlineSeconds: int
    progressDeadlineAbort: bool
    revisionHistoryLimit: int
    restartAt: str
    rollbackWindow: {revisions: int}
    analysis: {successfulRunHistoryLimit: int, unsuccessfulRunHistoryLimit: int}
    strategy:
      canary:
        <<: *either-strategy
        stableService: str
        canaryService: str
        pingPong: {pingService!: str, pongService!: str}
        trafficRouting: *routing
        steps: [*step]
        analysis: {<<: *analysis, startingStep: int}
        maxSurge: int-or-str
        dynamicStableScale: bool
        minPodsPerReplicaSet: int
        replicaProgressThreshold@1.9: {type!: str, value!: int}
        stableMetadata: *marks
        canaryMetadata: *marks
      blueGreen:
        <<: *either-strategy
        activeService!: str
        previewService: str
        previewReplicaCount: int
        autoPromotionEnabled: bool
        autoPromotionSeconds: int
        prePromotionAnalysis: *analysis
        postPromotionAnalysis: *analysis
        activeMetadata: *marks
        previewMetadata: *marks

Ingress:
  <<: *object
  spec:
    ingressClassName: str
    defaultBackend: *backend
    backend: *backend
    tls: [{hosts: [str], secretName: str}]
    rules: [{host: str, http: {paths!: [{path: str, pathType: str, backend!: *backend}]}}]

Service:
  <<: *object
  spec:
    type: str
    selector: strings
    ports: [{name: str, port!: int, targetPort: int-or-str, nodePort: int, protocol: str, appProtocol: str}]
    clusterIP: str
    clusterIPs: [str]
    externalIPs: [str]
    externalName: str
    ipFamilies: [str]
    ipFamilyPolicy: str
    externalTrafficPolicy: str
    internalTrafficPolicy: str
    trafficDistribution: str
    healthCheckNodePort: int
    allocateLoadBalancerNodePorts: bool
    loadBalancerClass: str
    loadBalancerIP: str
    loadBalancerSourceRanges: [str]
    publishNotReadyAddresses: bool
    sessionAffinity: str
    sessionAffinityConfig: map

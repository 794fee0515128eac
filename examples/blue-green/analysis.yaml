apiVersion: argoproj.io/v1alpha1
kind: AnalysisTemplate
metadata:
  name: smoke-test
  namespace: finance
spec:
  metrics:
    - name: books-balance
      interval: 30s
      count: 3
      successCondition: result == true
      provider:
        web:
          url: http://ledger-preview.finance/selftest
          jsonPath: "{$.balanced}"

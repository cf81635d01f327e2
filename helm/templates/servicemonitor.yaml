{{- if .Values.serviceMonitor.enabled }}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  {{- include "millrace.metadata" (dict "root" . "labels" .Values.serviceMonitor.labels) | nindent 2 }}
spec:
  selector:
    matchLabels:
      {{- include "millrace.selector" . | nindent 6 }}
      app.kubernetes.io/component: api
  endpoints:
    - port: api
      path: /actuator/prometheus
      scheme: {{ include "millrace.scheme" . }}
      interval: {{ .Values.serviceMonitor.interval }}
      authorization:
        credentials: {name: {{ .Values.metricsToken.secret | quote }}, key: {{ .Values.metricsToken.key | quote }}}
      {{- if .Values.tls.secret }}
      tlsConfig:
        serverName: {{ .Values.tls.serverName | quote }}
        ca:
          secret: {name: {{ .Values.tls.secret | quote }}, key: ca.crt}
      {{- end }}
{{- end }}

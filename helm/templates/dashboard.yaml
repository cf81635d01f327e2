{{- if .Values.dashboard.enabled }}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "millrace.metadata" (dict "root" . "suffix" "-dashboard" "labels" .Values.dashboard.labels) | nindent 2 }}
data:
  millrace.json: |
    {{- .Files.Get "files/dashboard.json" | trim | nindent 4 }}
{{- end }}

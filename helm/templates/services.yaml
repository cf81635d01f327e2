apiVersion: v1
kind: Service
metadata:
  {{- include "millrace.metadata" (dict "root" . "labels" (dict "app.kubernetes.io/component" "api")) | nindent 2 }}
  {{- with .Values.service.annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  type: {{ .Values.service.type }}
  selector:
    {{- include "millrace.selector" . | nindent 4 }}
  ports:
    - {name: api, port: {{ .Values.service.port }}, targetPort: api, appProtocol: {{ include "millrace.scheme" . }}}
---
apiVersion: v1
kind: Service
metadata:
  {{- include "millrace.metadata" (dict "root" . "suffix" "-pods") | nindent 2 }}
spec:
  clusterIP: None
  selector:
    {{- include "millrace.selector" . | nindent 4 }}
  ports:
    - {name: api, port: 1717, targetPort: api}

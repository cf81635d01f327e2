{{- $name := include "millrace.name" . }}
{{- $scheme := include "millrace.scheme" . }}
apiVersion: apps/v1
kind: StatefulSet
metadata:
  {{- include "millrace.metadata" (dict "root" .) | nindent 2 }}
spec:
  replicas: {{ .Values.replicaCount }}
  serviceName: {{ $name }}-pods
  # Replicas are equals: one that cannot start must not keep the others from starting.
  podManagementPolicy: Parallel
  selector:
    matchLabels:
      {{- include "millrace.selector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "millrace.selector" . | nindent 8 }}
        {{- with .Values.podLabels }}{{ toYaml . | nindent 8 }}{{ end }}
      {{- with .Values.podAnnotations }}
      annotations: {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      # A Service named millrace would otherwise add variables that begin with MILLRACE_.
      enableServiceLinks: false
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: 60
      securityContext: {{- toYaml .Values.podSecurityContext | nindent 8 }}
      {{- range $field := list "imagePullSecrets" "serviceAccountName" "priorityClassName" "nodeSelector" "tolerations" "affinity" }}
      {{- with get $.Values $field }}
      {{ $field }}: {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- end }}
      {{- if not .Values.affinity }}
      affinity:
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              podAffinityTerm:
                topologyKey: kubernetes.io/hostname
                labelSelector:
                  matchLabels:
                    {{- include "millrace.selector" . | nindent 20 }}
      {{- end }}
      containers:
        - name: millrace
          image: {{ printf "%s:%s" .Values.image.repository (.Values.image.tag | default .Chart.AppVersion) | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          securityContext:
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities:
              drop: [ALL]
          ports:
            - {name: api, containerPort: 1717}
          env:
            - {name: MILLRACE_DATA_DIR, value: /var/lib/millrace}
            - {name: MILLRACE_JOURNAL_MAX_SIZE, value: {{ .Values.journalMaxSize | quote }}}
            - {name: MILLRACE_PIPELINE_FILES, value: /etc/millrace/pipelines}
            - {name: MILLRACE_PIPELINE_PRUNE, value: {{ .Values.prune | quote }}}
            {{- include "millrace.secretVariable" (dict "name" "MILLRACE_ADMIN_PASSWORD" "from" .Values.adminPassword) | indent 12 }}
            {{- include "millrace.secretVariable" (dict "name" "MILLRACE_STORAGE_KEY" "from" .Values.storageKey) | indent 12 }}
            {{- include "millrace.secretVariable" (dict "name" "MILLRACE_METRICS_TOKEN" "from" .Values.metricsToken) | indent 12 }}
            {{- if .Values.store.url }}
            - {name: SPRING_DATASOURCE_URL, value: {{ .Values.store.url | quote }}}
            - {name: SPRING_DATASOURCE_USERNAME, value: {{ .Values.store.username | quote }}}
            {{- include "millrace.secretVariable" (dict "name" "SPRING_DATASOURCE_PASSWORD" "from" .Values.store.password) | indent 12 }}
            {{- end }}
            {{- if eq .Values.logFormat "json" }}
            - {name: LOGGING_STRUCTURED_FORMAT_CONSOLE, value: logstash}
            {{- end }}
            {{- if .Values.tls.secret }}
            - {name: SERVER_SSL_BUNDLE, value: web}
            - {name: SPRING_SSL_BUNDLE_PEM_WEB_KEYSTORE_CERTIFICATE, value: /etc/millrace/tls/tls.crt}
            - {name: SPRING_SSL_BUNDLE_PEM_WEB_KEYSTORE_PRIVATEKEY, value: /etc/millrace/tls/tls.key}
            - {name: SPRING_SSL_BUNDLE_PEM_WEB_RELOADONUPDATE, value: "true"}
            {{- end }}
            {{- with .Values.env }}{{ toYaml . | nindent 12 }}{{ end }}
          {{- with .Values.envFrom }}
          envFrom: {{- toYaml . | nindent 12 }}
          {{- end }}
          # No pipeline affects these: a restart would not mend a source or a target.
          startupProbe:
            httpGet: {path: /actuator/health/liveness, port: api, scheme: {{ upper $scheme }}}
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: 150
          livenessProbe:
            httpGet: {path: /actuator/health/liveness, port: api, scheme: {{ upper $scheme }}}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /actuator/health/readiness, port: api, scheme: {{ upper $scheme }}}
            periodSeconds: 5
            timeoutSeconds: 5
          {{- if .Values.store.url }}
          # It goes on answering until the Service has stopped sending requests here.
          lifecycle:
            preStop:
              exec:
                command: [sleep, "5"]
          {{- end }}
          resources: {{- toYaml .Values.resources | nindent 12 }}
          # None has a subPath, with which Kubernetes would not update the files.
          volumeMounts:
            - {name: data, mountPath: /var/lib/millrace}
            - {name: tmp, mountPath: /tmp}
            - {name: pipelines, mountPath: /etc/millrace/pipelines, readOnly: true}
            {{- range $index, $secret := .Values.pipelineSecrets }}
            - {name: secret-{{ $index }}, mountPath: /etc/millrace/secrets/{{ $secret }}, readOnly: true}
            {{- end }}
            {{- if .Values.tls.secret }}
            - {name: tls, mountPath: /etc/millrace/tls, readOnly: true}
            {{- end }}
            {{- with .Values.volumeMounts }}{{ toYaml . | nindent 12 }}{{ end }}
      volumes:
        # SQLite's native library is unpacked here and loaded, and Tomcat works here.
        - name: tmp
          emptyDir: {sizeLimit: 256Mi}
        - name: pipelines
          configMap: {name: {{ $name }}-pipelines}
        {{- range $index, $secret := .Values.pipelineSecrets }}
        # Optional, so that a missing Secret fails only the pipelines that name it.
        - name: secret-{{ $index }}
          secret: {secretName: {{ $secret | quote }}, optional: true}
        {{- end }}
        {{- with .Values.tls.secret }}
        - name: tls
          secret: {secretName: {{ . | quote }}}
        {{- end }}
        {{- with .Values.volumes }}{{ toYaml . | nindent 8 }}{{ end }}
  volumeClaimTemplates:
    - apiVersion: v1
      kind: PersistentVolumeClaim
      metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        {{- with .Values.persistence.storageClass }}
        storageClassName: {{ . | quote }}
        {{- end }}
        resources:
          requests:
            storage: {{ .Values.persistence.size | quote }}

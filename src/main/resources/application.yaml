server:
  port: 1717
  shutdown: graceful
  # Otherwise a client that is still sending too large a body sees a reset, not the 413.
  tomcat.max-swallow-size: 64MB

spring:
  application.name: millrace
  main:
    banner-mode: "off"
    log-startup-info: false
  lifecycle.timeout-per-shutdown-phase: 10s
  mvc.formcontent.filter.enabled: false
  servlet.multipart.enabled: false

management:
  endpoints.web.exposure.include: health,prometheus
  # One for each route; the default is 100.
  metrics.web.server.max-uri-tags: 400
  # It would watch the working directory, not the data folder.
  health.diskspace.enabled: false
  endpoint.health:
    show-details: when-authorized
    roles: VIEW
    probes.enabled: true

springdoc:
  api-docs.enabled: true
  default-produces-media-type: application/json
  swagger-ui:
    enabled: true
    persist-authorization: false
    try-it-out-enabled: true
    disable-swagger-default-url: true

logging:
  level:
    root: WARN
    io.millrace: INFO
    # Their failures reach the log as problems, in Millrace's words.
    org.mongodb: "OFF"
    org.mariadb: "OFF"
    # An outage of the store reaches the log once, in Millrace's words.
    com.zaxxer.hikari: ERROR
    # These repeat what the client is told, and may quote its request.
    org.springframework.web: ERROR
    # This repeats a failed start, as a chain of beans, above the message that explains it.
    org.springframework.boot.web.server.servlet.context: ERROR
  pattern.console: "%d{yyyy-MM-dd'T'HH:mm:ss.SSSXXX} %-5level %msg%n"

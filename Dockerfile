FROM maven:3.9-eclipse-temurin-25 AS build
WORKDIR /build
COPY . .
RUN --mount=type=cache,target=/root/.m2 mvn --batch-mode -Dquick -Dmaven.test.skip package \
 && java -Djarmode=tools -jar target/millrace.jar extract --destination unpacked

FROM eclipse-temurin:25-jre
# curl for the health check, and sqlite3 for backups.
RUN apt-get update \
 && apt-get install --yes --no-install-recommends curl sqlite3 \
 && rm -rf /var/lib/apt/lists/* \
 && useradd --uid 10001 --user-group --no-create-home --home-dir /var/lib/millrace millrace \
 && install --directory --owner=millrace --group=millrace --mode=700 /var/lib/millrace
WORKDIR /opt/millrace
COPY --from=build /build/unpacked/lib lib
COPY --from=build /build/unpacked/millrace.jar .
COPY docker/jvm.options .
# One start notes the classes that are needed, in an archive that shortens every later one.
RUN MILLRACE_DATA_DIR=/tmp/rehearsal MILLRACE_ADMIN_PASSWORD=only-for-the-rehearsal \
    java @jvm.options -XX:ArchiveClassesAtExit=millrace.jsa -Dspring.context.exit=onRefresh -jar millrace.jar \
 && chmod a+r millrace.jsa \
 && rm -rf /tmp/*

USER 10001:10001
ENV MILLRACE_DATA_DIR=/var/lib/millrace
VOLUME /var/lib/millrace
EXPOSE 1717
HEALTHCHECK --interval=10s --start-period=2m \
    CMD ["curl", "--fail", "--silent", "http://127.0.0.1:1717/actuator/health/readiness"]
ENTRYPOINT ["java", "@jvm.options", "-XX:SharedArchiveFile=millrace.jsa", "-jar", "millrace.jar"]

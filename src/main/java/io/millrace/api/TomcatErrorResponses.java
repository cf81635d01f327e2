package io.millrace.api;

import io.millrace.model.problem.Problem;
import java.io.IOException;
import java.io.Writer;
import org.apache.catalina.connector.Request;
import org.apache.catalina.connector.Response;
import org.apache.catalina.valves.ErrorReportValve;
import org.springframework.boot.tomcat.servlet.TomcatServletWebServerFactory;
import org.springframework.boot.web.server.WebServerFactoryCustomizer;
import org.springframework.http.HttpStatus;
import org.springframework.http.MediaType;
import org.springframework.stereotype.Component;
import tools.jackson.databind.json.JsonMapper;

/** Tomcat turns down some requests before Spring sees them, and would answer those with a page of HTML. */
@Component
final class TomcatErrorResponses implements WebServerFactoryCustomizer<TomcatServletWebServerFactory> {
    static final Problem PROBLEM = new Problem(
            Problem.Code.INVALID_INPUT,
            "The request's path or headers are malformed.",
            "Check the path for an empty id (two slashes in a row), a {placeholder} that was not filled in, a ';' or an"
                    + " encoded '/'.");

    @Override
    public void customize(TomcatServletWebServerFactory tomcat) {
        tomcat.addContextCustomizers(
                context -> context.getParent().getPipeline().addValve(new Report()));
    }

    private static final class Report extends ErrorReportValve {
        @Override
        protected void report(Request request, Response response, Throwable failure) {
            if (response.getStatus() != HttpStatus.BAD_REQUEST.value() || !response.setErrorReported()) {
                return;
            }
            response.setContentType(MediaType.APPLICATION_PROBLEM_JSON_VALUE);
            try {
                Writer body = response.getReporter();
                if (body != null) {
                    body.write(JsonMapper.shared()
                            .writeValueAsString(ProblemDocument.of(HttpStatus.BAD_REQUEST, PROBLEM)));
                    response.finishResponse();
                }
            } catch (IOException clientLeft) {
                // Nobody is there to be told.
            }
        }
    }
}

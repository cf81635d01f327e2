package io.millrace.security;

import io.millrace.model.pipeline.Agent;
import io.millrace.security.Audit.Kind;
import io.millrace.security.Audit.Outcome;
import io.millrace.store.PipelineStore;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.tomcat.util.http.InvalidParameterException;
import org.jspecify.annotations.Nullable;
import org.springframework.context.event.EventListener;
import org.springframework.stereotype.Component;
import org.springframework.util.StringUtils;
import org.springframework.web.method.HandlerMethod;
import org.springframework.web.servlet.HandlerInterceptor;
import org.springframework.web.servlet.HandlerMapping;
import org.springframework.web.servlet.ModelAndView;
import org.springframework.web.servlet.config.annotation.InterceptorRegistry;
import org.springframework.web.servlet.config.annotation.WebMvcConfigurer;

/**
 * Records each request that may change something before its handler runs, so that not even a crash leaves a change
 * without an entry in the audit trail. It never records a body.
 */
@Component
final class AuditInterceptor implements HandlerInterceptor, WebMvcConfigurer {
    private static final String PIPELINE = "pipelineId";
    /** Only these parameters are recorded, since any other might hold a secret. */
    private static final List<String> HARMLESS_PARAMETERS = List.of(
            "command",
            "entity",
            "entitiesId",
            "groupId",
            "withSnapshot",
            "withCopy",
            "writers",
            "snapshotWriteMethod",
            "repair",
            "dryRun",
            "agentInternalName",
            "role",
            "scope");

    private static final int MOST_VALUES = 20;
    private static final Pattern WORD = Pattern.compile("\\w+");

    private final Audit audit;
    private final PipelineStore pipelines;

    AuditInterceptor(Audit audit, PipelineStore pipelines) {
        this.audit = audit;
        this.pipelines = pipelines;
    }

    @Override
    public void addInterceptors(InterceptorRegistry interceptors) {
        interceptors.addInterceptor(this);
    }

    @Override
    public boolean preHandle(HttpServletRequest request, HttpServletResponse response, Object handler) {
        beginEntry(request, handler, Outcome.STARTED)
                .ifPresent(note -> request.setAttribute(AuditNote.ATTRIBUTE, note));
        return true;
    }

    /** A refused form is shown again with the status 200, so only the problem in its model shows the failure. */
    @Override
    public void postHandle(
            HttpServletRequest request, HttpServletResponse response, Object handler, @Nullable ModelAndView page) {
        if (page != null && page.getModel().get("problem") != null) {
            AuditNote.failed();
        }
    }

    @Override
    public void afterCompletion(
            HttpServletRequest request, HttpServletResponse response, Object handler, @Nullable Exception failure) {
        if (request.getAttribute(AuditNote.ATTRIBUTE) instanceof AuditNote note) {
            note.subjects.addAll(parameters(request));
            boolean failed = note.hasFailed || failure != null || response.getStatus() >= 400;
            audit.finish(note.entryId, subject(note.subjects, note.namesById), failed ? Outcome.FAILED : Outcome.DONE);
        }
    }

    void refused(HttpServletRequest request, Object handler) {
        beginEntry(request, handler, Outcome.REFUSED);
    }

    /** Names the pipeline in the entry of a request that creates it, and so has no id in its path. */
    @EventListener
    void changed(PipelineStore.Changed change) {
        AuditNote.current().filter(note -> !note.namesPipeline).ifPresent(note -> {
            note.namesPipeline = true;
            audit.setPipeline(note.entryId, change.pipelineId());
        });
    }

    private Optional<AuditNote> beginEntry(HttpServletRequest request, Object handler, Outcome outcome) {
        Caller caller = Caller.current().orElse(null);
        if (caller == null || !(handler instanceof HandlerMethod method) || !mayChange(request, method)) {
            return Optional.empty();
        }
        Map<String, String> variables = pathVariables(request);
        String pipelineId = variables.getOrDefault(PIPELINE, "");
        variables.remove(PIPELINE);
        List<String> subjects = variables.entrySet().stream()
                .map(variable -> describe(variable.getKey(), Stream.of(variable.getValue())))
                .toList();
        boolean routine = outcome == Outcome.REFUSED || permissionOf(method) == Permission.OWN_ACCOUNT;
        Map<String, String> names = namesById(pipelineId);
        String entryId = audit.add(
                routine ? Kind.ACCESS : Kind.CHANGE,
                Actor.of(caller, SecurityConfiguration.isPage(request) ? Actor.Channel.UI : Actor.Channel.REST),
                action(method),
                pipelineId,
                subject(subjects, names),
                outcome);
        AuditNote note = new AuditNote(entryId, names);
        note.subjects.addAll(subjects);
        note.namesPipeline = !pipelineId.isEmpty();
        return Optional.of(note);
    }

    private static boolean mayChange(HttpServletRequest request, HandlerMethod method) {
        boolean reads = List.of("GET", "HEAD").contains(request.getMethod());
        return !action(method).equals(Audited.NEVER)
                && switch (permissionOf(method)) {
                    // Core Hub adds an agent with a GET.
                    case MANAGE -> !reads || !SecurityConfiguration.isPage(request);
                    case OWN_ACCOUNT, ADMINISTER -> !reads;
                    case NONE, SCRAPE, VIEW, READ_ROWS -> false;
                };
    }

    private static Permission permissionOf(HandlerMethod method) {
        RequiresPermission required = method.getMethodAnnotation(RequiresPermission.class);
        return required == null ? Permission.NONE : required.value();
    }

    private static String action(HandlerMethod method) {
        Audited named = method.getMethodAnnotation(Audited.class);
        return named != null
                ? named.value()
                : StringUtils.capitalize(
                        method.getMethod().getName().replaceAll("[A-Z]", " $0").toLowerCase(Locale.ROOT));
    }

    /** Call this only after the handler, since asking for a parameter consumes a body that is declared as a form. */
    private static List<String> parameters(HttpServletRequest request) {
        List<String> described = new ArrayList<>();
        try {
            for (String name : HARMLESS_PARAMETERS) {
                String[] values = StringUtils.tokenizeToStringArray(
                        StringUtils.arrayToCommaDelimitedString(request.getParameterValues(name)), ",");
                if (values.length > 0) {
                    String more = values.length > MOST_VALUES ? " and " + (values.length - MOST_VALUES) + " more" : "";
                    described.add(describe(name, Stream.of(values).limit(MOST_VALUES)) + more);
                }
            }
        } catch (InvalidParameterException unreadable) {
            described.add("unreadable parameters");
        }
        return described;
    }

    private static String describe(String variable, Stream<String> values) {
        return variable.replaceFirst("Id$", "") + ": " + String.join(", ", values.toList());
    }

    /** Puts names in place of ids, which mean nothing once their entity or agent is gone. */
    private static String subject(Collection<String> parts, Map<String, String> namesById) {
        return WORD.matcher(String.join("; ", parts))
                .replaceAll(word -> Matcher.quoteReplacement(namesById.getOrDefault(word.group(), word.group())));
    }

    private Map<String, String> namesById(String pipelineId) {
        Map<String, String> names = new HashMap<>();
        pipelines.find(pipelineId).ifPresent(pipeline -> {
            pipeline.entities().forEach(entity -> names.put(entity.id(), entity.name()));
            pipeline.agents().forEach(agent -> names.put(agent.id(), nameOf(agent)));
        });
        return names;
    }

    private static String nameOf(Agent agent) {
        return (agent.userTag().isEmpty() ? agent.kind().tag() : agent.userTag()) + " (" + agent.id() + ")";
    }

    private static Map<String, String> pathVariables(HttpServletRequest request) {
        Map<String, String> variables = new LinkedHashMap<>();
        if (request.getAttribute(HandlerMapping.URI_TEMPLATE_VARIABLES_ATTRIBUTE) instanceof Map<?, ?> found) {
            found.forEach((name, value) -> variables.put(String.valueOf(name), String.valueOf(value)));
        }
        return variables;
    }
}

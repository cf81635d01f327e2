package io.millrace.api;

import com.fasterxml.jackson.annotation.JsonInclude;
import io.millrace.model.problem.Finding;
import io.millrace.model.problem.Fix;
import io.millrace.model.problem.Problem;
import io.millrace.model.problem.Wording;
import io.swagger.v3.oas.annotations.media.Schema;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springdoc.core.utils.SpringDocUtils;
import tools.jackson.core.JsonGenerator;
import tools.jackson.databind.JacksonModule;
import tools.jackson.databind.SerializationContext;
import tools.jackson.databind.ValueSerializer;
import tools.jackson.databind.module.SimpleModule;

/** How problems and findings appear inside any answer. A {@link Fix} is written as a text, in the edge's wording. */
final class ProblemJson {
    private ProblemJson() {}

    static JacksonModule module(Wording wording) {
        return new SimpleModule("problems")
                .addSerializer(Fix.class, writing(fix -> fix.describe(wording)))
                .addSerializer(Problem.class, writing(ProblemView::new))
                .addSerializer(Finding.class, writing(FindingView::new));
    }

    /** Makes the OpenAPI document show what {@link #module} writes. */
    static void describeIn(SpringDocUtils openApi) {
        openApi.replaceWithClass(Fix.class, String.class)
                .replaceWithClass(Problem.class, ProblemView.class)
                .replaceWithClass(Finding.class, FindingView.class);
    }

    private static <T> ValueSerializer<T> writing(Function<T, Object> view) {
        return new ValueSerializer<>() {
            @Override
            public void serialize(T value, JsonGenerator output, SerializationContext context) {
                context.writeValue(output, view.apply(value));
            }
        };
    }

    @Schema(name = "Problem")
    record ProblemView(
            Problem.Code code,
            String message,
            Fix remedy,
            Problem.Recovery recovery,
            @Nullable String field,
            @JsonInclude(JsonInclude.Include.NON_EMPTY) List<String> statements) {
        ProblemView(Problem of) {
            this(
                    of.code(),
                    of.message(),
                    of.fix(),
                    of.recovery(),
                    of.field(),
                    of.fix().statements());
        }
    }

    @Schema(name = "Finding")
    record FindingView(
            Finding.Outcome outcome,
            String message,
            Fix remedy,
            @Nullable String field,
            @JsonInclude(JsonInclude.Include.NON_EMPTY) List<String> statements) {
        FindingView(Finding of) {
            this(of.outcome(), of.message(), of.fix(), of.field(), of.fix().statements());
        }
    }
}

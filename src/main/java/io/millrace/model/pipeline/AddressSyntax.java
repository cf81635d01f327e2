package io.millrace.model.pipeline;

import io.millrace.model.pipeline.TlsParameters.SslMode;
import io.millrace.model.problem.ProblemException;
import io.millrace.model.problem.Refusal;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.UnaryOperator;

/**
 * What is particular to the connection strings of one kind of server. The service takes a string apart, and reads the
 * host, port, database, user, password and {@code ssl} switch itself.
 */
public interface AddressSyntax {

    /** The schemes of its URLs, in lower case, the usual one first. */
    List<String> schemes();

    /** A URL to show as an example. Kinds that have the same one accept each other's connection strings. */
    String sampleUrl();

    /** The parameters that one of the {@link #schemes} stands for, as {@code rediss} does for {@code tls=true}. */
    default List<Parameter> impliedBy(String scheme) {
        return List.of();
    }

    /** Whether a scheme may name a client's driver after a plus sign, as SQLAlchemy's do. The driver is ignored. */
    default boolean allowsDriverInScheme() {
        return false;
    }

    /** Whether a list of keywords without a scheme, such as {@code host=db dbname=shop}, is an address of this kind. */
    default boolean takesKeywords() {
        return false;
    }

    /** The server's own command-line client, whose command users may paste in place of a URL. */
    default Optional<Client> client() {
        return Optional.empty();
    }

    /**
     * Applies a parameter to {@code tls} or to {@code options}, or refuses its value.
     *
     * @param name the parameter's name in lower case
     * @param options the values of settings, by their names
     * @return whether this kind knows the parameter
     */
    default boolean readParameter(String name, Parameter parameter, TlsParameters tls, Map<String, String> options) {
        return false;
    }

    /** What the server's own client does if a string with those options says nothing about TLS. */
    default SslMode defaultSslMode(Settings options) {
        return SslMode.DISABLE;
    }

    /** The options that follow from a string's database and options. They apply unless the user has set them. */
    default Map<String, String> impliedOptions(String database, Settings options) {
        return Map.of();
    }

    /** Whether those options rule out a connection without TLS. */
    default boolean requiresTls(Settings options) {
        return false;
    }

    /**
     * @param commands the names of the program
     * @param shortOptions the parameter that each short option, such as {@code -h}, stands for
     * @param switches the parameters that do not take the next word as their value
     * @param variables gives the parameter that an environment variable stands for
     */
    record Client(
            List<String> commands,
            Map<String, String> shortOptions,
            Set<String> switches,
            UnaryOperator<String> variables) {}

    /** One part of a connection string. No refusal quotes its value, which may be a part of a password. */
    record Parameter(String name, String value) {

        /** A switch without a value is on. */
        public boolean isOn() {
            return value.isEmpty() || oneOf("true", "false", "1", "0").matches("true|1");
        }

        /** Returns the one of {@code values} that the value equals in any letter case, or refuses it. */
        public String oneOf(String... values) {
            return Arrays.stream(values)
                    .filter(value::equalsIgnoreCase)
                    .findFirst()
                    .orElseThrow(() -> badValue(String.join(" or ", values)));
        }

        public String matching(String pattern, String expectation) {
            if (!value.matches(pattern)) {
                throw badValue(expectation);
            }
            return value;
        }

        public ProblemException badValue(String expectation) {
            return Refusal.invalid(
                    "The parameter '" + name + "' of 'connectionString' has a value that Millrace cannot honour.",
                    "Give " + expectation + ", or leave it out.");
        }
    }
}

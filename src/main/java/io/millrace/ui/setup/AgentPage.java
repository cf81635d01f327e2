package io.millrace.ui.setup;

import io.millrace.model.pipeline.Agent;
import io.millrace.model.pipeline.AgentKind;
import io.millrace.model.pipeline.Credentials;
import io.millrace.model.pipeline.Secret;
import io.millrace.model.pipeline.Setting;
import io.millrace.model.pipeline.Settings;
import io.millrace.model.pipeline.Tls;
import io.millrace.service.AgentService;
import java.util.List;
import java.util.Objects;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The model of the page with an agent's form. It holds no secret, only whether one is stored.
 *
 * @param id null for a new agent
 * @param choices the kinds to choose from, the chosen one first
 */
record AgentPage(
        @Nullable String id,
        boolean source,
        List<Choice> choices,
        String label,
        String host,
        String port,
        String database,
        String username,
        boolean hasPassword,
        boolean tls,
        boolean unchecked,
        Certificate trust,
        Certificate identity) {

    /** The fields that the form shows while that kind is chosen. */
    record Choice(AgentKind kind, SettingField.Groups options, SettingField.Groups settings) {
        static Choice of(AgentKind kind, Settings options, Settings settings) {
            return new Choice(
                    kind,
                    SettingField.Groups.of(
                            AgentService.catalogue(kind, Setting.Place.CREDENTIALS), options, Settings.NONE),
                    SettingField.Groups.of(AgentService.catalogue(kind, Setting.Place.AGENT), settings, Settings.NONE));
        }
    }

    record Certificate(AgentForm.From from, String path, boolean hasFile, boolean hasPassword) {
        static Certificate of(Tls.@Nullable Material material) {
            return material == null
                    ? new Certificate(AgentForm.From.NONE, "", false, false)
                    : new Certificate(
                            material.path().isEmpty() ? AgentForm.From.UPLOAD : AgentForm.From.PATH,
                            material.path(),
                            !material.upload().isEmpty(),
                            !material.password().isEmpty());
        }
    }

    private static final Credentials BLANK =
            new Credentials("", List.of(), "", "", Secret.NONE, Tls.OFF, Settings.NONE);

    static AgentPage blank(boolean source) {
        List<Choice> choices = AgentKind.all().stream()
                .filter(kind -> kind.isSource() == source)
                .map(kind -> Choice.of(kind, Settings.NONE, Settings.NONE))
                .toList();
        return of(null, source, choices, "", BLANK);
    }

    static AgentPage of(Agent agent) {
        Credentials credentials = Objects.requireNonNullElse(agent.credentials(), BLANK);
        Choice choice = Choice.of(agent.kind(), credentials.options(), agent.settings());
        return of(agent.id(), agent.kind().isSource(), List.of(choice), agent.userTag(), credentials);
    }

    private static AgentPage of(
            @Nullable String id, boolean source, List<Choice> choices, String label, Credentials credentials) {
        List<Credentials.Address> hosts = credentials.hosts();
        boolean one = hosts.size() == 1;
        return new AgentPage(
                id,
                source,
                choices,
                label,
                one
                        ? hosts.get(0).host()
                        : hosts.stream().map(Credentials.Address::toString).collect(Collectors.joining(", ")),
                one ? String.valueOf(hosts.get(0).port()) : "",
                credentials.database(),
                credentials.username(),
                !credentials.password().isEmpty(),
                credentials.tls().enabled(),
                credentials.tls().trustAnyCertificate(),
                Certificate.of(credentials.tls().trust()),
                Certificate.of(credentials.tls().identity()));
    }

    public AgentKind kind() {
        return choices.get(0).kind();
    }
}

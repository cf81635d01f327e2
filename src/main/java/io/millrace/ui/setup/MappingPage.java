package io.millrace.ui.setup;

import io.millrace.model.change.Column;
import io.millrace.model.change.Operation;
import io.millrace.model.change.TableName;
import io.millrace.model.pipeline.Agent;
import io.millrace.model.pipeline.AgentKind;
import io.millrace.model.pipeline.DesiredState;
import io.millrace.model.pipeline.Entity;
import io.millrace.model.pipeline.KeyNaming;
import io.millrace.model.pipeline.Mapping;
import io.millrace.model.pipeline.Output;
import io.millrace.model.pipeline.Pipeline;
import io.millrace.model.pipeline.Route;
import io.millrace.model.pipeline.Setting;
import io.millrace.model.pipeline.Settings;
import io.millrace.model.problem.Refusal;
import io.millrace.service.AgentService;
import io.millrace.service.RouteEditor;
import io.millrace.service.inspect.TableSurvey;
import java.util.EnumSet;
import java.util.List;

/**
 * The editor of one route.
 *
 * @param routed whether the entity already goes to this target
 * @param documents whether the table holds documents, whose fields the user names
 * @param embeds the fields that come from other tables; the form keeps them and does not change them
 */
record MappingPage(
        MappingForm form,
        List<TargetTab> targets,
        boolean routed,
        boolean removable,
        boolean stream,
        boolean documents,
        boolean columnsHaveIds,
        List<String> embeds,
        SettingField.Groups settings,
        String back) {

    record TargetTab(AgentCard card, boolean routed) {}

    /** @param targetId empty for the entity's first target */
    static MappingPage of(WizardFrame frame, Entity entity, String targetId, TableSurvey.Entry table) {
        Pipeline pipeline = frame.existing();
        Agent target =
                pipeline.agent(targetId.isEmpty() ? entity.routes().get(0).targetId() : targetId);
        Route route = RouteEditor.routeOrOffer(entity, target);
        boolean saved = !entity.id().isEmpty();
        boolean routed = saved && entity.route(target.id()).isPresent();
        ColumnsForm columns = ColumnsForm.of(table, route.mapping());
        return new MappingPage(
                MappingForm.of(entity, route, routed ? columns : columns.unsaved()),
                pipeline.targets().stream()
                        .map(each -> new TargetTab(
                                AgentCard.of(pipeline, each),
                                saved && entity.route(each.id()).isPresent()))
                        .toList(),
                routed,
                routed && entity.routes().size() > 1,
                target.kind() == AgentKind.REDIS_STREAMS,
                table.table().schema().columns().stream().anyMatch(Column::spreads),
                table.table().schema().id() != 0,
                route.mapping().embeds().stream()
                        .map(embed -> embed.name() + " from " + embed.table())
                        .toList(),
                SettingField.Groups.of(
                        AgentService.catalogue(target.kind(), Setting.Place.ENTITY),
                        route.settings(),
                        target.settings()),
                saved ? pageOf(frame, entity) : frame.pathOf(WizardFrame.Step.TABLES));
    }

    /** Shows a new entity with every default, for the pipeline's first target. */
    static MappingPage ofNew(WizardFrame frame, String targetId, TableSurvey.Entry table) {
        TableName name = table.table().schema().name();
        Agent first = frame.existing().targets().stream()
                .findFirst()
                .orElseThrow(() -> Refusal.conflict("The pipeline has no target.", "Add one under Connections."));
        Mapping all = new Mapping(
                table.table().schema().id(), Mapping.Selection.ALL_BUT_LISTED, List.of(), List.of(), table.key());
        Route route = new Route(
                first.id(),
                KeyNaming.of(name.schema(), name.name()),
                all,
                EnumSet.allOf(Operation.class),
                Settings.NONE,
                List.of());
        return of(
                frame, new Entity("", name.toString(), name, false, List.of(route), DesiredState.NEW), targetId, table);
    }

    /** Returns the page to which the editor leads back. */
    static String pageOf(WizardFrame frame, Entity entity) {
        return WizardFrame.isUnstarted(entity)
                ? frame.base() + "/shape"
                : "/ui/pipelines/" + frame.existing().id() + "/entities/" + entity.id();
    }

    public OutputForm newOutput() {
        return OutputForm.NEW;
    }

    public ColumnsForm.Line newLine() {
        return new ColumnsForm.Line("", "", false, "", false, 0);
    }

    public List<Operation> operations() {
        return List.of(Operation.values());
    }

    public List<String> separators() {
        return List.of("::", ":", "-", "_", "/", "");
    }

    public List<Output.Type> types() {
        return List.of(Output.Type.values());
    }

    public List<Output.Codec> codecs() {
        return List.of(Output.Codec.values());
    }
}

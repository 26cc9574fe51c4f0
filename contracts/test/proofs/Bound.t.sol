// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity ^0.8.24;

import {Entries} from "../../src/Entries.sol";
import {Inclusion} from "../../src/IAnchorRegistry.sol";
import {Direct, IProofs} from "../../src/IProofs.sol";
import {Prover} from "../support/Tree.sol";
import {vm} from "../support/Vm.sol";
import {WithProofs} from "../support/WithProofs.sol";

/// @notice What `boundStampTime` says of a log that anchors itself.
contract BoundTest is WithProofs {
    function test_theTimeIsThatOfTheAnchorNamed() external {
        anchorTo(4);
        vm.warp(START + 60);
        anchorTo(7);
        vm.assertEq(_time(place(BOUND_INDEX, 4), directParts()), START);
        vm.assertEq(_time(place(BOUND_INDEX, 7), directParts()), START + 60);
    }

    function test_everyPartOfTheLogIdCounts() external {
        anchorTo(7);
        Inclusion memory entry = place(BOUND_INDEX, 7);
        bytes32 nextGeneration = registry.createLog(ORIGIN, 1, OWNER, WRITER);
        vm.expectRevert(abi.encodeWithSelector(IProofs.WrongLog.selector, logId, nextGeneration));
        _time(entry, Direct({creator: address(this), origin: ORIGIN, generation: 1}));
        expectWrongLog();
        _time(entry, Direct({creator: STRANGER, origin: ORIGIN, generation: 0}));
        expectWrongLog();
        _time(entry, Direct({creator: address(this), origin: ~ORIGIN, generation: 0}));
        vm.chainId(block.chainid + 1);
        expectWrongLog();
        _time(entry, directParts());
    }

    function test_everyPartOfTheStampCounts() external {
        anchorTo(7);
        Inclusion memory entry = place(BOUND_INDEX, 7);
        expectNotAnchored();
        proofs.boundStampTime(logId, Entries.SHA256, DIGEST, NONCE, entry, directParts());
        expectNotAnchored();
        proofs.boundStampTime(logId, Entries.BLAKE3, ~DIGEST, NONCE, entry, directParts());
        expectNotAnchored();
        proofs.boundStampTime(logId, Entries.BLAKE3, DIGEST, ~NONCE, entry, directParts());
        expectNotAStamp(Entries.HEAD);
        proofs.boundStampTime(logId, Entries.HEAD, DIGEST, NONCE, entry, directParts());
        entry.index = 7;
        expectMalformed(entry);
        _time(entry, directParts());
    }

    function test_theSaltOfAnUnboundStampIsNoNonce() external {
        anchorTo(7);
        Inclusion memory entry = place(STAMP_INDEX, 7);
        vm.assertEq(stampTime(entry), START);
        expectNotAnchored();
        proofs.boundStampTime(logId, Entries.BLAKE3, DIGEST, SALT, entry, directParts());
    }

    /// @dev The copier's log has an origin of its own, and the other log's entries 2 and 3 as its right half.
    function test_aGraftedStampHasATimeButNoBoundTime() external {
        bytes32 subtree = tree.span(2, 4);
        Inclusion memory entry = place(BOUND_INDEX, 4);
        logId = registry.createLog(~ORIGIN, 0, STRANGER, STRANGER);
        (, bytes32 genesis) = registry.head(logId);
        entry.path[1] = Prover.node(genesis, 0);
        submit(STRANGER, 4, Prover.node(entry.path[1], subtree), Prover.plus(new bytes32[](1), subtree));

        vm.assertEq(registry.stampTime(logId, Entries.BLAKE3, DIGEST, Entries.boundSalt(ORIGIN, NONCE), entry), START);
        expectNotAnchored();
        _time(entry, Direct({creator: address(this), origin: ~ORIGIN, generation: 0}));
        expectWrongLog();
        _time(entry, directParts());
    }

    /// @dev A known limit. A stamp names an origin, and anyone can register that origin and copy its roots.
    function test_aCopyOfTheLogGivesATimeOnlyUnderTheCopiersLogId() external {
        bytes32 keepersLogId = logId;
        vm.prank(STRANGER);
        logId = registry.createLog(ORIGIN, 0, STRANGER, WRITER);
        anchorTo(7);
        Inclusion memory entry = place(BOUND_INDEX, 7);
        Direct memory copier = Direct({creator: STRANGER, origin: ORIGIN, generation: 0});

        vm.assertEq(_time(entry, copier), START);
        expectWrongLog();
        proofs.boundStampTime(keepersLogId, Entries.BLAKE3, DIGEST, NONCE, entry, copier);
    }

    function test_aChainWithoutTheRegistryGivesNoTime() external {
        anchorTo(7);
        Inclusion memory entry = place(BOUND_INDEX, 7);
        vm.etch(address(registry), "");
        bytes memory data =
            abi.encodeCall(IProofs.boundStampTime, (logId, Entries.BLAKE3, DIGEST, NONCE, entry, directParts()));
        (bool accepted,) = address(proofs).staticcall(data);
        vm.assertFalse(accepted);
    }

    function _time(Inclusion memory entry, Direct memory direct) private view returns (uint64) {
        return proofs.boundStampTime(logId, Entries.BLAKE3, DIGEST, NONCE, entry, direct);
    }
}
